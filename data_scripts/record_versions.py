"""Write the versions behind the committed outputs to notebooks/versions.txt, as pip constraints."""

import platform
from importlib.metadata import version

from common import ROOT

from srlib._io.storage import write_text

PACKAGES = """imagecodecs ipykernel ipywidgets joblib jupyterlab llvmlite matplotlib nbval numba numpy papermill
pillow pillow-heif scikit-image scipy tifffile tqdm"""

lines = [f"# Python {platform.python_version()}, {platform.system()} {platform.machine()}"]
lines += [f"{name}=={version(name)}" for name in PACKAGES.split()]
write_text(ROOT / "notebooks" / "versions.txt", "\n".join(lines) + "\n", overwrite=True)
