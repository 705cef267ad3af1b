- name: push-red
  description: a red square
- name: push-green
  description: a green square
- name: push-blue
  description: a blue square
