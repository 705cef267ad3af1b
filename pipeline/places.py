"""A run's inputs, where the dataset or VANTA_HOME may be a URI."""

from dataclasses import replace

from pipeline.config import Config
from pipeline.data_stages import Inputs, Opener, open_hashed
from pipeline.store import home_folder
from vanta.copies import local_copy
from vanta.locations import is_uri, without_secrets


def open_inputs(config: Config, opener: Opener = open_hashed) -> Inputs:
    inputs = Inputs.of(config.model_copy(update={"dataset": str(local_copy(config.dataset))}), opener)
    named = {"dataset": without_secrets(config.dataset)} if is_uri(config.dataset) else {}
    return replace(inputs, home=home_folder(), config=inputs.config.model_copy(update=named))
