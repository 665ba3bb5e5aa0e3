"""Makes `device="cuda"` and `.cuda()` mean the CPU, so that code for a GPU is graded anywhere."""

from __future__ import annotations

from typing import Any

_TYPED_TENSORS = ("Float", "Double", "Half", "Long", "Int", "Byte", "Bool")
_IDLE = ("synchronize", "set_device", "reset_peak_memory_stats")


def use_the_cpu(torch: Any) -> None:
    """Holds for the rest of the process."""

    def on_the_cpu(value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu") if value.type == "cuda" else value
        if isinstance(value, str) and value.startswith("torch.cuda."):
            return value.replace(".cuda", "")
        return "cpu" if isinstance(value, str) and value.partition(":")[0] == "cuda" else value

    class Mode(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, function: Any, _: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if function is torch.Tensor.cuda:
                return args[0]
            options = {name: on_the_cpu(value) for name, value in (kwargs or {}).items()}
            return function(*map(on_the_cpu, args), **options)

    generator = torch.Generator

    class AnyGenerator(type(generator)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: Any) -> bool:
            return generator in type(instance).__mro__

        def __call__(cls, device: Any = "cpu") -> Any:
            return super().__call__(on_the_cpu(device))

    Mode().__enter__()
    torch.Generator = AnyGenerator("Generator", (generator,), {})
    for name in _TYPED_TENSORS:
        setattr(torch.cuda, f"{name}Tensor", getattr(torch, f"{name}Tensor"))
    for name in _IDLE:
        setattr(torch.cuda, name, lambda *_, **__: None)
