from pydantic import Field

from vanta.settings import Section


class VisionSettings(Section):
    updates: int = Field(2000, ge=1)
    """Updates of the convolutional encoder of pixel observations, which every method then reads."""
    channels: int = Field(8, ge=1, le=256)
    """Features for each patch of a frame."""
    memory: int = Field(2, ge=0, le=64)
    """Earlier frames, and the actions taken in them, of which a summary joins the features."""
