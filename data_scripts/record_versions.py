"""Write the versions behind the committed outputs to notebooks/versions.txt, as pip constraints."""

import platform
from importlib.metadata import version
from pathlib import Path

PACKAGES = """imagecodecs ipykernel ipywidgets joblib jupyterlab llvmlite matplotlib nbval numba numpy papermill
pillow pooch scikit-image scipy tifffile tqdm"""

lines = [f"# Python {platform.python_version()}, {platform.system()} {platform.machine()}"]
lines += [f"{name}=={version(name)}" for name in PACKAGES.split()]
(Path(__file__).resolve().parent.parent / "notebooks" / "versions.txt").write_text("\n".join(lines) + "\n")
