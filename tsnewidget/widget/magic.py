"""`%load_ext tsnewidget`, after which `%tsne X perplexity=50` is `TSNEWidget(X, perplexity=50)`."""

import ast
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import needs_local_scope, no_var_expand

from tsnewidget.widget.widget import TSNEWidget


def load_ipython_extension(shell: Any) -> None:
    @no_var_expand  # braces are a schedule's, not IPython's
    @needs_local_scope
    def tsne(line: str, local_ns: dict[str, Any]) -> TSNEWidget:
        """%tsne X color=labels perplexity=50: the arguments of TSNEWidget, with spaces or commas between."""
        call = f"_TSNEWidget({', '.join(_arguments(line))})"
        return eval(call, {**shell.user_global_ns, **local_ns, "_TSNEWidget": TSNEWidget})

    shell.register_magic_function(tsne, "line")


def _arguments(line: str) -> list[str]:
    """Cut at spaces, each time taking the longest run of words that Python accepts as arguments."""
    words, arguments = line.strip().split(" "), []
    while words:
        for count in range(len(words), 0, -1):
            if _parses(argument := " ".join(words[:count])):
                break
        else:
            raise UsageError(
                f"Cannot read {' '.join(words)!r}. Write it as: %tsne X color=labels perplexity=50"
            )
        arguments.append(argument.strip(" ,"))
        words = words[count:]
    return [argument for argument in arguments if argument]


def _parses(arguments: str) -> bool:
    try:
        ast.parse(f"f({arguments})", mode="eval")
    except SyntaxError:
        return False
    return True
