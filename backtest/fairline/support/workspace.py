"""`fairline init`: a folder of example configs and strategies to start from."""

import shutil
from pathlib import Path

from fairline.support.folders import writing

EXAMPLES = (
    "config/**/*.yaml",
    "strategies/*.py",
    "datasets/README.md",
    "datasets/maps/**/*.yaml",
    "datasets/aliases/*",
)


def examples_folder() -> Path:
    """A wheel carries the examples inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1]


def make_workspace(folder: Path) -> list[Path]:
    """Copy the examples in. Returns the files that were already there, which are left alone."""
    source, kept = examples_folder(), []
    with writing(folder):
        (folder / "results").mkdir(parents=True, exist_ok=True)
        for example in sorted(file for pattern in EXAMPLES for file in source.glob(pattern)):
            target = folder / example.relative_to(source)
            if target.exists() or target.is_symlink():
                kept.append(target)
                continue
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(example, target)
    return kept
