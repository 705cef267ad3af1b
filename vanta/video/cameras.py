from vanta.datasets.source import Source
from vanta.errors import UserError

NO_CAMERA = "none"
POOR_VIEWS = ("wrist", "hand", "gripper", "depth", "mask", "segment", "tactile")  # These move, or show no colours.


def choose_camera(source: Source, wanted: str | None, needed: bool) -> str | None:
    """The wanted camera. By default, the first fixed one that has its files; failing that, any with files.

    Where pictures are `needed`, one without files is chosen last, so that its error can name them.
    """
    if wanted == NO_CAMERA:
        return None
    if wanted and wanted not in source.cameras:
        choice = f"Choose from {', '.join(source.cameras)}." if source.cameras else "Leave data.camera unset."
        raise UserError(f"{source.path} has no camera {wanted!r}. {choice}")
    present = [name for name in source.cameras if any(file.is_file() for file in source.camera_files(name))]
    return wanted or min(
        present,
        key=lambda name: (not source.cameras[name], any(word in name.lower() for word in POOR_VIEWS)),
        default=next(iter(source.cameras), None) if needed else None,
    )
