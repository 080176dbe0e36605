"""Numba's compiler, with each kernel optimised once.

Left alone, Numba optimises every function that a kernel calls and makes machine code of it, then
does both again in each caller. Only the last of these is ever run.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler


class _Code(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the passes over the linked whole."""
        module.data_layout = self.codegen._data_layout


class _WholeCode(_Code):
    def _optimize_final_module(self) -> None:
        """Our loops are short, so copies of them, unrolled or pasted into callers, gain nothing."""
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                function.linkage = llvm.Linkage.internal
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization, options.slp_vectorization = True, False
        options.loop_unrolling = options.loop_interleaving = False
        options.inlining_threshold = 0
        builder = llvm.create_pass_builder(self.codegen._tm, options)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _PartCode(_Code):
    def _optimize_final_module(self) -> None:
        """Left to the kernel that it is linked into."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _WholeCode(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class PartCompiler(compiler.Compiler):
    """For a function that only kernels call."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _PartCode(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        part = super().compile_extra(function)
        # Callers find it by its entry point, which must be a built-in of its own, and is not run.
        entry_point = object().__sizeof__
        self.state.targetctx.insert_user_function(entry_point, part.fndesc, [part.library])
        return part._replace(entry_point=entry_point)
