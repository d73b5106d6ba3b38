"""A kernel must run the same machine code in the process that compiles it as in those that load it."""

import numba

from tsnewidget.engine.jit.compiling import subroutine


def test_a_subroutine_leaves_no_machine_code_that_a_kernel_could_take_for_its_own():
    doubled = subroutine(lambda number: 2 * number)
    assert numba.njit(lambda number: doubled(number) + 1)(20) == 41
    (compiled,) = doubled.overloads.values()
    assert compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name) == 0
