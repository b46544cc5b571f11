"""MCAP, as ROS and Foxglove use it: a bag becomes a card that `run` reads, and events become annotations."""

try:
    from ._annotations import write_annotations
    from ._card import write_card
except ModuleNotFoundError as error:
    raise ImportError(f"{error}; install roadstream with its extra: pip install './python[mcap]'") from error

__all__ = ["write_annotations", "write_card"]
