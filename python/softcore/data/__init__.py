"""Plant data: tag rows with late labs, and the reader that makes them from exports."""

from softcore.data.process_data import ProcessData

__all__ = ["ProcessData"]
