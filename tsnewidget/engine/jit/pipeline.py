"""The passes that turn a kernel into machine code: numba's, less those that kernels have no use for."""

import contextlib
import copy
import functools
import gc
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from llvmlite.binding import Linkage, create_pass_builder, create_pipeline_tuning_options
from numba.core import typed_passes, types, untyped_passes
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import PassManager

from tsnewidget.engine.jit.lowering import Lowering

# Left out: closures, `with`, array expressions, literal unrolling, and the deletion of variables.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    Lowering,
    typed_passes.NoPythonBackend,
)


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        passes = PassManager("kernel")
        for each in _PASSES:
            passes.add_pass(each)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        self.state.typingctx = _remembering(self.state.typingctx)
        library = self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library.enable_object_caching()
        library._optimize_functions = lambda module: None  # all is optimised once, at the end
        library._optimize_final_module = lambda: self.optimize(library)
        library.add_ir_module = lambda module: type(library).add_ir_module(library, _with_plain_entry(module))
        with no_collections():
            return super().compile_extra(function)

    def optimize(self, library: Any) -> None:
        # A kernel keeps its subroutines to itself. Otherwise it would call whichever copy the process had
        # loaded first, and copies that were optimised apart round differently.
        _set_linkage(library._final_module, Linkage.linkonce_odr, Linkage.internal)
        tuning = create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        passes = create_pass_builder(library.codegen._tm, tuning)
        passes.getModulePassManager().run(library._final_module, passes)


class SubroutineCompiler(KernelCompiler):
    def optimize(self, library: Any) -> None:
        """Leave optimising, and making machine code, to the kernels that call it."""
        own = library._final_module
        _set_linkage(own, Linkage.external, Linkage.linkonce_odr)
        library._shared_module = own.clone()
        _set_linkage(own, Linkage.linkonce_odr, Linkage.available_externally)


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    """The compiler makes so many objects that a fifth of its time would go on collecting them."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@functools.cache
def _remembering(context: Any) -> Any:
    """A typing context that infers the type of each `a + b` or `a[i]` once, and not in every round."""
    remembered = functools.cache(lambda function, kinds: context.resolve_function_type(function, kinds, {}))

    def resolve(function: Any, kinds: Any, keywords: Any) -> Any:
        if isinstance(function, types.Function) and not keywords:
            return remembered(function, tuple(kinds))
        return context.resolve_function_type(function, kinds, keywords)

    own = copy.copy(context)
    own.resolve_function_type = resolve
    return own


def _with_plain_entry(module: ir.Module) -> ir.Module:
    """The entry from Python only unpacks the arguments, and is not worth optimising."""
    for function in module.functions:
        if module.name == "wrapper" and not function.is_declaration:
            function.attributes.add("noinline")
            function.attributes.add("optnone")
    return module


def _set_linkage(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if function.linkage == old and not function.is_declaration:
            function.linkage = new
