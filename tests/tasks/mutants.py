"""Small changes to a task's right answers, which a careless choice of inputs would let through."""

import ast
import inspect
import json
from functools import partial
from pathlib import Path

import numpy as np

SOLUTIONS = Path(__file__).parents[2] / "solutions"
MAX_LOOP_TURNS = 1_000  # a mutant's `while` may never end
LABEL_NAMES = {"labels", "y", "cal_labels", "hospital", "predicted", "new_predicted"}
COMPARISONS = {
    ast.Lt: ("<=", ">"),
    ast.LtE: ("<", ">="),
    ast.Gt: (">=", "<"),
    ast.GtE: (">", "<="),
    ast.Eq: ("!=",),
    ast.NotEq: ("==",),
}
OPERATORS = {ast.Add: "-", ast.Sub: "+", ast.Mult: "/", ast.Div: "*", ast.BitAnd: "|"}
SIMILAR_NAMES = {
    "max": ["min", "mean"],
    "min": ["max", "mean"],
    "argmax": ["argmin"],
    "argmin": ["argmax"],
    "maximum": ["minimum"],
    "minimum": ["maximum"],
    "sum": ["mean"],
    "mean": ["sum"],
    "any": ["all"],
    "all": ["any"],
    "var": ["std"],
    "std": ["var"],
    "log": ["log2"],
    "ceil": ["floor", "round"],
    "nan": ["inf"],
    "inf": ["nan"],
}
FORGETTABLE_CALLS = {"abs", "np.abs", "np.sort", "np.sqrt", "np.maximum", "max", "min"}
FORGETTABLE_KEYWORDS = {"axis", "dim", "ddof", "minlength", "keepdims"}


def mutants(lecture, task):
    """Pairs of a change, as in "a >= b -> a > b", and the function that it gives."""
    case = task.cases(0)[0]
    for name, source, namespace, keywords in right_answers(lecture, task):
        functions = used_by(name, source)
        examples = dict(zip([a.arg for a in functions[0].args.args], case, strict=False))
        tidy = ast.unparse(BoundedLoops().visit(ast.Module(functions, [])))
        for node, arguments in expressions(tidy, examples):
            for new in near_misses(node, arguments):
                lines, at = tidy.encode().splitlines(), node.lineno - 1
                before, after = lines[at][: node.col_offset], lines[at][node.end_col_offset :]
                lines[at] = before + f"({new})".encode() + after
                scope = {"np": np} | namespace
                exec(b"\n".join(lines), scope)
                change = f"{ast.unparse(node)} -> {ast.unparse(ast.parse(new))}"
                yield change, partial(scope[name], **keywords)


def right_answers(lecture, task):
    """The reference, and the worked solution, since many references only call the package."""
    function, keywords = task.reference, {}
    if isinstance(function, partial) and not function.args:
        function, keywords = function.func, function.keywords
    if inspect.isfunction(function) and not function.__closure__:
        source, line = "".join(inspect.findsource(function)[0]), function.__code__.co_firstlineno
        nodes = ast.walk(ast.parse(source))
        lambdas = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
        if function.__name__ == "<lambda>" and len(lambdas) == 1:
            head, body = ast.unparse(lambdas[0].args), ast.unparse(lambdas[0].body)
            source += f"\ndef a_lambda({head}):\n    return {body}"
            yield "a_lambda", source, function.__globals__, keywords
        elif function.__globals__.get(function.__name__) is function:
            yield function.__name__, source, function.__globals__, keywords
    cells = json.loads((SOLUTIONS / f"{lecture}.ipynb").read_bytes())["cells"]
    code = {cell["id"]: "".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"}
    first = ast.parse(next(iter(code.values()))).body
    imports = [ast.unparse(line) for line in first if isinstance(line, ast.Import | ast.ImportFrom)]
    namespace = {}
    exec("\n".join([*imports, code[task.name]]), namespace)
    yield task.name, code[task.name], namespace, {}


def used_by(name, source):
    """The function called `name`, and then the others in `source` that it needs."""
    kinds = (ast.FunctionDef, ast.ClassDef)
    functions = {node.name: node for node in ast.parse(source).body if isinstance(node, kinds)}
    used = [functions.pop(name)]
    for function in used:  # the list grows as we go
        names = [node.id for node in ast.walk(function) if isinstance(node, ast.Name)]
        used += [functions.pop(name) for name in dict.fromkeys(names) if name in functions]
    return used


class BoundedLoops(ast.NodeTransformer):
    def visit_While(self, loop):
        self.generic_visit(loop)
        head = f"for _ in [None] * {MAX_LOOP_TURNS}:\n if not {text(loop.test)}: break"
        bounded = ast.parse(head).body[0]
        bounded.body += loop.body
        return bounded


def expressions(source, examples):
    for function in ast.parse(source).body:
        if isinstance(function, ast.FunctionDef):
            arguments = {a.arg: examples[a.arg] for a in function.args.args if a.arg in examples}
            for node in (node for statement in function.body for node in ast.walk(statement)):
                is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
                if isinstance(node, ast.expr) and not is_stored:
                    yield node, arguments


def near_misses(node, arguments):
    match node:
        case ast.Compare(left, [operator], [right]):
            yield from (
                f"{text(left)} {s} {text(right)}" for s in COMPARISONS.get(type(operator), ())
            )
        case ast.BinOp(left, operator, right):
            if type(operator) in OPERATORS:
                yield f"{text(left)} {OPERATORS[type(operator)]} {text(right)}"
            if isinstance(operator, ast.Add | ast.Sub):
                yield from (text(left), text(right))
        case ast.UnaryOp(ast.USub() | ast.Invert(), operand) | ast.Attribute(operand, "T"):
            yield text(operand)
        case ast.Subscript(value, ast.Constant(int(index))):
            yield f"{text(value)}[{0 if index else 1}]"
        case ast.Subscript(value, ast.Slice(None, ast.expr() as end, None)):
            yield from (f"{text(value)}[:{text(end)} {step}]" for step in ("+ 1", "- 1"))
        case ast.Attribute(value, name):
            yield from (f"{text(value)}.{other}" for other in SIMILAR_NAMES.get(name, ()))
        case ast.Call():
            yield from other_calls(node, arguments)
    for labels in label_arrays(arguments) if counts_classes(node) else ():
        yield from (f"{labels}.max() + 1", f"len(np.unique({labels}))")


def other_calls(call, arguments):
    name, first = ast.unparse(call.func), text(call.args[0]) if call.args else ""
    if name in FORGETTABLE_CALLS and first:
        yield first
    if name in ("np.ceil", "math.ceil"):
        yield f"np.floor({first}) + 1"
    if name == "np.unique":
        rounded = ast.parse(f"np.round({first}, 6)", mode="eval").body
        yield ast.unparse(ast.Call(call.func, [rounded], call.keywords))
    if name in ("range", "np.arange") and len(call.args) == 1:
        yield from (f"{name}(1, {first})", f"{name}({first} - 1)")
        if counts_classes(call.args[0]):
            yield from (f"np.unique({labels})" for labels in label_arrays(arguments))
    if name == "len":
        yield from (f"{table}.size" for table, value in arguments.items() if np.ndim(value) > 1)
    if name.endswith((".var", ".std")) and all(each.arg != "ddof" for each in call.keywords):
        yield with_keyword(call, "ddof", 1)
    for keyword in call.keywords:
        if keyword.arg in FORGETTABLE_KEYWORDS:
            yield with_keyword(call, keyword.arg, None)
        if keyword.arg in ("axis", "dim"):
            yield with_keyword(call, keyword.arg, 1 if text(keyword.value) == "(0)" else 0)


def with_keyword(call, name, value):
    """The call with one keyword set, or with None left out."""
    keywords = [keyword for keyword in call.keywords if keyword.arg != name]
    keywords += [] if value is None else [ast.keyword(name, ast.Constant(value))]
    return ast.unparse(ast.Call(call.func, call.args, keywords))


def counts_classes(node):
    match node:
        case ast.Subscript(ast.Attribute(_, "shape"), ast.Constant(1)):
            return True
    return getattr(node, "id", None) in ("n_classes", "n_hospitals")


def label_arrays(arguments):
    named = [name for name in arguments if name in LABEL_NAMES]
    return [name for name in named if np.asarray(arguments[name]).dtype.kind == "i"]


def text(node):
    return f"({ast.unparse(node)})"
