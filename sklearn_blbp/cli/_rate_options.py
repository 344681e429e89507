"""The options that say what the rating page asks, and where it is served."""

from argparse import ArgumentParser


def add_rate_options(command: ArgumentParser) -> None:
    """Add the options of ``sklearn-blbp rate``."""
    asking = command.add_argument_group("what raters are asked")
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
        default=(1, 10),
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
        help="show the masked face instead of the whole photo",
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
