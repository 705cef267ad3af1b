"""The method's settings. The defaults are those of `--method vanta`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class DataSettings(Section):
    fraction: float = Field(1, gt=0, le=1)
    """The share of the episodes to use. The seed picks them."""
    memory_gb: float = Field(2, gt=0)
    """Past this, a trainer streams observations from a file in `$TMPDIR`. The result is the same."""
    observations: tuple[str, ...] | None = Field(None, min_length=1)
    """The observation keys to join, in order. By default, all that are numeric and not images."""
    camera: str | None = None
    """The recorded camera that skills are found in and shown from, or `none`.
    By default, none with an environment, and otherwise the first fixed one that has its files."""
    gripper: tuple[int, ...] | None = None
    """With a camera, the action's channels that drive grippers, from 0, or `[]` for none. By default they are found."""
    frame_stride: int | None = Field(None, ge=1, le=1000)
    """Steps between the camera's frames that are embedded. By default, a 56th of the median episode, at most 10."""
    image_model: str = "microsoft/resnet-18"
    """The ResNet that embeds them, by name or folder."""


class RewardSettings(Section):
    from_env: bool = False
    """Recompute the dataset's rewards for the environment's targets."""


class SkillSettings(Section):
    start: Literal["effects", "vq"] = "effects"
    """Where the first segments come from: hindsight effects, or an unsupervised codebook."""
    hindsight: bool = True
    """Let the encoder read the change that follows a state, and not the state alone."""
    guidance: Literal["checked", "direct", "none"] = "checked"
    """`checked` lets answers stand where the data agrees; `direct` takes each as it comes."""
    codes: int | None = Field(None, ge=1, le=256)
    """Codes to start with. By default, one for each kind of effect, or for each skill with `start: vq`."""
    min_length: int | None = Field(None, ge=1)
    """Shorter runs of a code join their neighbours. By default, half as long as an effect lasts.
    It is held to a sixth of the median episode."""
    cut_at: float = Field(0.6, gt=0, le=1)
    """The share of its effect that is done where an initial segment ends."""
    rounds: int = Field(4, ge=1, le=100)
    """The most rounds of VLM relabelling."""
    updates: int = Field(600, ge=1)
    """Codebook updates before the first round. Each round adds half as many."""
    commitment: float = Field(1.0, ge=0)
    """The weight β that holds an embedding near its code."""
    smoothness: float = Field(0.01, ge=0)
    """The weight γ on the change of embedding between steps. It grows by as much each round."""


class VlmSettings(Section):
    model: str = "auto"
    """A model's name or folder, `auto`, or `reference` for the simulator's truth."""
    backend: Literal["auto", "transformers", "vllm", "server"] = "auto"
    """What runs the model. `auto` is `server` with a URL, `vllm` with GPUs and vLLM, else `transformers`."""
    url: str | None = None
    """An OpenAI-compatible server, such as `http://localhost:8000/v1`."""
    key_variable: str = "VANTA_VLM_API_KEY"
    """The environment variable that holds the server's key."""
    max_queries: int = Field(120, ge=1)
    """The most questions that a run may put, whether the cache or the model answers them."""
    pictures: Literal["close-up", "first-last"] = "close-up"
    """The environment's own choice of pictures, or the whole scene at a segment's two ends."""
    orders: int = Field(2, ge=1, le=20)
    """How many orders of the options a chat model sees for each question."""
    actors: int | None = Field(None, ge=1, le=1024)
    """Labellers. By default, as many as the GPUs allow, four for a server, and one on a CPU."""
    gpus_per_actor: int = Field(1, ge=1)
    """GPUs for each vLLM engine, used in tensor parallelism."""
    engine: dict[str, object] = Field(default_factory=dict)
    """Further arguments for vLLM's `LLM`."""
    batch_size: int = Field(8, ge=1, le=1024)
    """The most questions that a labeller gets at once."""
    timeout: float = Field(120, gt=0)
    """Seconds to wait for a server's reply."""
    retries: int = Field(4, ge=0, le=20)
    """Further tries after a time-out, a 429, a 5xx, a garbled reply or a labeller's death."""
    error_rate: float = Field(0, ge=0, le=1)
    """How often the `reference` labeller is wrong. It is at most as bad as chance, so 1 means random."""


class LowLevelSettings(Section):
    updates: int = Field(10_000, ge=1)
    """Policy updates (`--steps`)."""
    batch_size: int = Field(128, ge=1, le=65_536)
    """Steps in an update."""
    width: int = Field(256, ge=1, le=8192)
    """Units in each of the two hidden layers."""
    learning_rate: float = Field(2e-3, gt=0)
    """The peak of a cosine schedule."""
    chunk: int = Field(8, ge=1, le=256)
    """Continuous actions predicted at once. The first half is run."""
    position_targets: bool = True
    """Where actions are joint velocities, predict joint positions and steer to them."""
    input_noise: float = Field(0.05, ge=0)
    """Noise on continuous observations in training, in standard deviations."""
    focus: bool = True
    """Hide from each skill the objects that only other skills move."""
    advantage_strength: float = Field(0.5, ge=0)
    """The c in IQL's weights exp(c·A), with A in standard deviations. 0 is plain cloning."""
    advantage_reward: Literal["skill", "task"] = "skill"
    """What the advantage is of: finishing the skill soon, or the task's reward."""
    expectile: float = Field(0.7, gt=0, lt=1)
    """IQL's expectile."""


class HighLevelSettings(Section):
    updates: int = Field(1500, ge=1)
    """Q-learning updates."""
    discount: float = Field(0.99, gt=0, le=1)
    """The discount γ for one step, at both levels."""
    conservatism: float = Field(0.01, ge=0)
    """The weight of CQL's penalty."""
    state: Literal["effects", "full"] = "effects"
    """What the Q-network reads: the channels that skills change, or the whole observation."""
    proposals: Literal["previous-skill", "state"] = "previous-skill"
    """What the proposal network reads."""
    proposal_threshold: float = Field(0.03, ge=0, le=1)
    """A skill is proposed when it is at least this likely, relative to the likeliest."""
