"""The options that say what the rating page asks, and where it is served."""

from argparse import ArgumentParser
from pathlib import Path


def add_rate_options(command: ArgumentParser) -> None:
    """Add the options of ``sklearn-blbp rate``."""
    asking = command.add_argument_group(
        "what raters are asked", "A study that resumes remembers these options."
    )
    asking.add_argument(
        "--trait",
        metavar="WORD",
        action="append",
        help="what to rate; repeat it for a block of photos per trait "
        "(default: attractive)",
    )
    asking.add_argument(
        "--question",
        metavar="TEXT",
        action="append",
        help="the question, once or once per trait "
        "(default: 'How {trait} is this face?')",
    )
    asking.add_argument(
        "--scale",
        metavar=("LOW", "HIGH"),
        type=int,
        nargs=2,
        help="the lowest and the highest score (default: 1 10)",
    )
    asking.add_argument(
        "--labels",
        metavar=("LOW", "HIGH"),
        nargs=2,
        action="append",
        help="the words at the ends of the scale, once or once per trait "
        "(default: 'Not at all {trait}' 'Extremely {trait}')",
    )
    asking.add_argument(
        "--per-rater",
        metavar="N",
        type=int,
        help="give each rater N photos, the least rated first (default: all)",
    )
    asking.add_argument(
        "--masked",
        action="store_true",
        default=None,
        help="show the masked face instead of the whole photo",
    )
    asking.add_argument(
        "--shuffle-traits",
        action="store_true",
        default=None,
        help="give each rater the blocks in a random order",
    )
    asking.add_argument(
        "--intro",
        metavar="FILE",
        type=Path,
        help="plain text to show first, such as consent and instructions; "
        "going on is recorded",
    )
    asking.add_argument(
        "--code-parameter",
        metavar="NAME",
        help="take the rater's code from this parameter of the link, with no form",
    )
    asking.add_argument(
        "--finish",
        metavar="TEXT",
        help="text to show at the end, such as a completion code; "
        "an https address becomes a link",
    )
    serving = command.add_argument_group("where the page is served")
    serving.add_argument(
        "--host",
        metavar="ADDRESS",
        default="127.0.0.1",
        help="the address to listen on (default: 127.0.0.1, this computer only)",
    )
    serving.add_argument(
        "--port",
        metavar="N",
        type=int,
        help="the port (default: the one used last for this file, or a free one)",
    )
