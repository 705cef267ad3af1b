"""Judges a policy without an environment, by the actions of episodes that it did not train on."""

from collections.abc import Iterable

import numpy as np

from vanta.arrays import Array
from vanta.datasets.episode import Episode
from vanta.policies.agent import Agent

EVERY = 10


def withheld(episodes: int) -> Array:
    """True for the last episode and every tenth before it."""
    mask: Array = np.arange(episodes)[::-1] % EVERY == 0
    return mask


def action_error(agent: Agent, episodes: Iterable[Episode], count: int) -> dict[str, float]:
    """The mean absolute error as a share of each action's range, or the share of wrong discrete actions.

    The best constant action for the training episodes stands beside it.
    """
    mask = withheld(count)
    predicted: list[Array] = []
    actions: dict[bool, list[Array]] = {True: [], False: []}
    for episode, is_withheld in zip(episodes, mask.tolist(), strict=True):
        actions[is_withheld].append(episode.actions.copy())
        if is_withheld:
            agent.reset()
            predicted += map(agent.act, episode.observations, [None, *episode.actions[:-1]])
    truth, seen = np.concatenate(actions[True]), np.concatenate(actions[False])
    if agent.spaces.discrete:
        errors = [guess != truth for guess in (predicted, np.bincount(seen.astype(int)).argmax())]
    else:
        span = np.maximum(np.ptp(np.vstack([truth, seen]), axis=0), 1e-9)
        errors = [np.abs(guess - truth) / span for guess in (np.array(predicted), np.median(seen, axis=0))]
    own, constant = (float(np.mean(error)) for error in errors)
    return {"episodes": int(mask.sum()), "action_error": own, "constant_action_error": constant}
