# Written once, after a look at the close-ups of the episodes that the method was designed on.
- {name: microwave, description: a robot opening the door of a black microwave oven}
- {name: kettle, description: a robot lifting a white kettle with a wooden handle}
- {name: bottom-burner, description: the front burner of a stove glowing red}
- {name: top-burner, description: a robot arm reaching up to turn the upper dial above a stove}
- {name: light-switch, description: a robot gripper flipping a lever switch on a black panel}
- {name: slide-cabinet, description: a robot gripper sliding a blue cabinet's panel aside}
- {name: hinge-cabinet, description: a blue cupboard with its hinged door swung open}
