"""Find the private regions of a frame, cover them, and write a copy that holds nothing else."""

from gpa_edge.redaction.finder import Finder
from gpa_edge.redaction.live import LiveRedactor
from gpa_edge.redaction.painters import paint
from gpa_edge.redaction.redactor import Redacted, Redactor
from gpa_edge.redaction.regions import Region

__all__ = ["Finder", "LiveRedactor", "Redacted", "Redactor", "Region", "paint"]
