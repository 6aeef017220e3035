import sys
import tempfile
import zipfile

with tempfile.TemporaryDirectory() as folder:
    for name in "ab":
        with zipfile.ZipFile(f"{folder}/{name}.zip", "w") as archive:
            archive.writestr(f"zipped_{name}.py", f"print('{name}')")
        sys.path.insert(0, f"{folder}/{name}.zip")
    import runpy

    runpy.run_module("zipped_a")
    import zipped_b
