"""Starts `importlib`, and teaches it to find the library that is inside the program."""

import _frozen_importlib as core
import _frozen_importlib_external as external
import _imp
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class LibraryLoader(external.FileLoader, external.SourceLoader):
    def get_data(self, path: str) -> bytes:
        source = _imp.library_source(path)
        if source is None:
            raise FileNotFoundError(2, "No such file or directory", path)
        return source

    def get_code(self, fullname: str) -> Any:
        return _imp.library_code(self.get_filename(fullname)) or super().get_code(fullname)


class CompiledLoader(external.SourceFileLoader):
    """Loads the compiled file that stands for an absent source."""

    def get_code(self, fullname: str) -> Any:
        return _imp.stand_in_code(self.path)

    def get_source(self, fullname: str) -> str | None:
        return self.get_code(fullname)._recipe()[0] or None


class FolderFinder(external.FileFinder):
    def find_spec(self, name: str, target: Any = None) -> core.ModuleSpec | None:
        spec = super().find_spec(name, target)
        if spec is None or spec.loader is None:
            stem = f"{self.path}/{name.rpartition('.')[2]}"
            for path in (f"{stem}/__init__.py", f"{stem}.py"):
                if _imp.has_stand_in(path):
                    return _spec_for(name, path, CompiledLoader)
        return spec

    def with_compiled(self, modules: Any, prefix: str) -> Any:
        """Adds those that only have a compiled file to what `pkgutil` has found."""
        import os

        found = dict(modules)
        for entry in os.listdir(self.path) if os.path.isdir(self.path) else ():
            name, is_package = entry.partition(".")[0], "." not in entry
            source = f"{self.path}/{name}/__init__.py" if is_package else f"{self.path}/{name}.py"
            if name != "__init__" and (is_package or entry.endswith(".cbc")) and _imp.has_stand_in(source):
                found.setdefault(prefix + name, is_package)
        return iter(sorted(found.items()))


def _spec_for(name: str, path: str, loader: Any) -> core.ModuleSpec:
    spec = core.ModuleSpec(name, loader(name, path), origin=path)
    spec.has_location = True
    if path.endswith("/__init__.py"):
        spec.submodule_search_locations = [path.rpartition("/")[0]]
    return spec


class LibraryFinder:
    root: str

    def __init__(self, folder: str) -> None:
        if not isinstance(folder, str) or not folder.startswith(self.root):
            raise ImportError("not a folder of the library", path=folder)
        self.path = folder

    def find_spec(self, name: str, target: Any = None) -> core.ModuleSpec | None:
        stem = f"{self.path}/{name.rpartition('.')[2]}"
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if _imp.library_has(path):
                return _spec_for(name, path, LibraryLoader)
        return None

    def iter_modules(self, prefix: str = "") -> Any:
        folder = f"{self.path}/"[len(self.root) + 1 :]
        for path in _imp.library_paths():
            name, _, rest = path.removeprefix(folder).removesuffix(".py").partition("/")
            if path.startswith(folder) and name != "__init__" and rest in ("", "__init__"):
                yield prefix + name, bool(rest)


class UnshadowedFinder:
    """Finds the modules that no file on the path can hide."""

    names: tuple[str, ...]

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> core.ModuleSpec | None:
        return LibraryFinder(LibraryFinder.root).find_spec(name) if name in cls.names else None


class NamespaceFinder:
    """Finds the submodules of a package that stands for a foreign namespace."""

    @staticmethod
    def _maker(name: str) -> object:
        return getattr(sys.modules.get(name.rpartition(".")[0]), "__dict__", {}).get("__make_submodule__")

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> core.ModuleSpec | None:
        loader: Any = cls
        return core.ModuleSpec(name, loader, is_package=True) if cls._maker(name) else None

    @classmethod
    def create_module(cls, spec: core.ModuleSpec) -> object:
        make = cls._maker(spec.name)
        return make(spec.name) if callable(make) else None

    @staticmethod
    def exec_module(module: object) -> None:
        """Its names are found when they are asked for."""


def extracted(path: Any) -> Any:
    """A context in which one of the library's files is on disk too. It gives the path there."""
    from contextlib import contextmanager
    from tempfile import TemporaryDirectory

    @contextmanager
    def copy() -> Any:
        with TemporaryDirectory() as folder:
            file = type(path)(folder, path.name)
            file.write_bytes(_imp.library_source(str(path)))
            yield file

    return copy()


def _leads_through_file(path: str) -> bool:
    try:
        external._path_stat(path + "/.")
    except OSError as error:
        return isinstance(error, NotADirectoryError)
    return False


def _open_archive(path: str) -> Any:
    if not _leads_through_file(path):
        raise ImportError("not an archive", path=path)
    # Looking for this module on the program's path would come back here.
    own_path, sys.path = sys.path, [LibraryFinder.root]
    try:
        import zipimport
    finally:
        sys.path = own_path

    return zipimport.zipimporter(path)


def _describe(name: str, names: dict) -> None:
    """Gives a spec to a module that was loaded without one."""
    path = names.get("__file__")
    if path is not None:
        loader: Any = LibraryLoader if path.startswith(LibraryFinder.root) else external.SourceFileLoader
        if loader is not LibraryLoader and not external._path_isfile(path) and _imp.has_stand_in(path):
            loader = CompiledLoader
        spec = _spec_for(name, path, loader)
    elif "__path__" in names:
        spec = core.ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = names["__path__"]
    else:
        loader = vars(core)["BuiltinImporter"]
        spec = core.ModuleSpec(name, loader, origin="built-in")
    names.setdefault("__loader__", spec.loader)
    names.setdefault("__spec__", spec)


def install(root: str, unshadowed: tuple[str, ...]) -> Any:
    import _thread
    import _warnings
    import _weakref

    LibraryFinder.root, UnshadowedFinder.names = root, unshadowed
    external._set_bootstrap_module(core)
    vars(core).update(sys=sys, _imp=_imp, _bootstrap_external=external)
    vars(core).update(_thread=_thread, _warnings=_warnings, _weakref=_weakref)
    core._blocking_on = core._WeakValueDictionary()
    # As a bound method it adds no frame to those that warnings and traces count.
    bound: Any = type(FolderFinder.path_hook)
    core._find_and_load_unlocked = bound(_imp.load_with_hooks, core._find_and_load_unlocked)
    for name, module in list(sys.modules.items()):
        if type(module) is type(sys) and "__loader__" not in vars(module):
            _describe(vars(module).get("__name__", name), vars(module))
    # `-v` says where packages run. Most imports never come through `importlib`, so its own report would mislead.
    core._verbose_message = lambda *_, **__: None
    own = vars(sys)
    own.setdefault("meta_path", [core.BuiltinImporter, UnshadowedFinder, external.PathFinder, NamespaceFinder])
    folders = FolderFinder.path_hook(*external._get_supported_file_loaders())
    own.setdefault("path_hooks", [LibraryFinder, _open_archive, folders])
    own.setdefault("path_importer_cache", {})
    return core
