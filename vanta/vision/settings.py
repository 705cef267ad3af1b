from pydantic import Field

from vanta.settings import Section


class VisionSettings(Section):
    updates: int = Field(2000, ge=1)
    """Updates of the convolutional encoder, which every method then shares."""
