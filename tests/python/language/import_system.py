import importlib.util
import sys
import tempfile
import zipfile
from pathlib import Path


class Virtual:
    def find_spec(self, name, path, target=None):
        return importlib.util.spec_from_loader(name, self) if name == "virtual" else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.answer = 42


sys.meta_path.append(Virtual())
from virtual import answer

print(answer)

with tempfile.TemporaryDirectory() as folder:
    for part in "left", "right":
        portion = Path(folder, part, "spread")
        portion.mkdir(parents=True)
        (portion / f"{part}.py").write_text(f"side = {part!r}")
        sys.path.append(str(portion.parent))
    from spread import left, right

    print(left.side, right.side, len(sys.modules["spread"].__path__), sys.modules["spread"].__file__)

    sys.path.append(f"{folder}/bundle.zip")
    with zipfile.ZipFile(sys.path[-1], "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("packed/__init__.py", "from .inner import value")
        bundle.writestr("packed/inner.py", "value = __name__")
        bundle.writestr("broken.py", "1 / 0")
    import packed

    print(packed.value, type(packed.__spec__.loader).__name__)
    for name in "broken", "packed.absent":
        try:
            __import__(name)
        except (ZeroDivisionError, ModuleNotFoundError) as error:
            print(error, name in sys.modules)
