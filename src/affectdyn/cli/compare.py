"""The `compare` command."""

from pathlib import Path

from affectdyn.cli.fit import Flag, show


def compare(files: list[Path], /, *, json: Flag = False) -> None:
    """Rank saved multilevel fits of the same scores by cross-validation.

    Parameters
    ----------
    files
        Two or more fits, as written by `affectdyn fit --save`.
    json
        Print the result as JSON.
    """
    import affectdyn as ad

    show(ad.compare({str(file): ad.load(file) for file in files}), {}, json)
