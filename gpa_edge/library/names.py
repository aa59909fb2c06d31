"""The `model` of a record: what judged the photo, and how."""

from gpa_edge.advisor import Advisor

#: The thresholds that earlier releases' `standard` heads came with.
_EARLIER_THRESHOLDS = ("0.167",)


def model_name(advisor: Advisor) -> str:
    """Differs between advisors whose records must not be mixed."""
    bundle = advisor.runtime.bundle
    return (
        f"{bundle.manifest.model}/{bundle.key[:8]}/{advisor.precision}/{advisor.threshold:g}"
        + "/text" * advisor.reads_text
    )


def is_outdated(stored: str, current: str) -> bool:
    """Whether `stored` is what the same options gave in another release, whose `standard` had other weights."""
    old, new = str(stored).split("/"), current.split("/")
    if len(old) != len(new) or not old[0] == new[0] == "standard":
        return False
    return old[1] != new[1] and old[2] == new[2] and old[3] in (new[3], *_EARLIER_THRESHOLDS)
