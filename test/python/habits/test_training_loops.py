"""What scripts do around a compiled model."""

import copy

import torch
import torch.nn.functional as F
from harness import F16, F64, assert_identical, autocast, never_recompiling, normal, strictly, through_halfulp
from torch import nn
from torch.nn.utils import parametrizations


def assert_as_in_eager(script, compile=through_halfulp, **tolerances):
    """`script` takes what to do with its model, and gives what it has seen."""
    seen = []
    for each in (compile, lambda model: model):
        torch.manual_seed(0)
        seen.append(script(each))
    torch.testing.assert_close(*seen, **tolerances)


def gradients_of(model):
    return {name: None if each.grad is None else each.grad.clone() for name, each in model.named_parameters()}


class Adapted(nn.Module):
    """A frozen linear beside two small ones, as in LoRA."""

    def __init__(self, base):
        super().__init__()
        self.base = base.requires_grad_(False)
        self.down, self.up = nn.Linear(base.in_features, 2, bias=False), nn.Linear(2, base.out_features, bias=False)

    def forward(self, x):
        result = self.base(x)
        result += self.up(self.down(x)) * 0.5
        return result


def test_tied_and_frozen_weights_with_gradient_accumulation():
    def script(compile):
        model = nn.Sequential(nn.Embedding(7, 4), Adapted(nn.Linear(4, 4)), nn.Linear(4, 7)).double()
        model[2].weight = model[0].weight
        run, seen = compile(model), []
        for thawed in (False, True):
            model[1].base.requires_grad_(thawed)
            model.zero_grad()
            for ids in torch.randint(7, (3, 5)):
                (F.cross_entropy(run(ids), ids) / 3).backward()
            seen.append(gradients_of(model))
        assert seen[0]["1.base.weight"] is None
        return seen

    assert_as_in_eager(script)


def test_training_and_evaluating_in_turn():
    def script(compile):
        model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4)).double()
        run, seen = compile(model), []
        for mode in (torch.no_grad, torch.inference_mode, torch.enable_grad):
            run.train()
            run(torch.randn(5, 3, dtype=F64)).sin().sum().backward()
            run.eval()
            with mode():
                y = run(torch.randn(5, 3, dtype=F64))
            seen.append([y.clone(), y.requires_grad, y.is_inference()])
        return seen, model.state_dict(), gradients_of(model)

    assert_as_in_eager(script)


def test_inference_mode_inside_a_graph():
    def function(x):
        with torch.inference_mode():
            target = x * 2
        return target.clone() + x * 3

    x = normal(3).requires_grad_()
    through_halfulp(function)(x).sum().backward()
    assert x.grad.tolist() == [3, 3, 3]


def test_a_cumulative_batch_norm_runs_between_two_graphs():
    """It reads its count of batches into Python, where Dynamo breaks the graph."""

    def script(compile):
        norm = nn.BatchNorm1d(3, momentum=None).double()
        run = compile(lambda x: norm(x * 2).tanh())
        return [run(torch.randn(4, 3, dtype=F64)) for _ in range(4)], norm.state_dict()

    assert_as_in_eager(script, strictly)


def test_a_gan_step_with_two_backwards_and_reparametrized_weights():
    def script(compile):
        generator = nn.Sequential(parametrizations.weight_norm(nn.Linear(2, 3)), nn.Tanh()).double()
        critic = nn.Sequential(parametrizations.spectral_norm(nn.Linear(3, 2)), nn.LeakyReLU(0.2, True)).double()
        generate, criticize = compile(generator), compile(critic)
        fake = generate(torch.randn(4, 2, dtype=F64))
        score = criticize(fake).mean()
        (score - criticize(torch.randn(4, 3, dtype=F64).requires_grad_()).mean()).backward(retain_graph=True)
        first = gradients_of(critic)
        generator.zero_grad()
        (-score).backward()
        return first, gradients_of(generator), critic.state_dict()

    assert_as_in_eager(script, strictly)


def test_a_recurrent_loop_with_truncated_backpropagation():
    def script(compile):
        cell = nn.GRUCell(2, 3).double()

        def unroll(xs, state):
            outputs = xs.new_zeros(len(xs), *state.shape)
            for time, x in enumerate(xs):
                outputs[time] = state = cell(x, state)
            return outputs, state

        run, state = compile(unroll), torch.zeros(2, 3, dtype=F64)
        for xs in torch.randn(2, 2, 2, 2, dtype=F64):
            outputs, state = run(xs, state)
            outputs.square().sum().backward()
            state.detach_()
        return state, gradients_of(cell)

    assert_as_in_eager(script)


def test_a_grad_scaler_skips_the_steps_that_eager_skips():
    def script(compile):
        model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1))
        run, optimizer = compile(model), torch.optim.SGD(model.parameters(), 0.1)
        scaler, scales = torch.amp.GradScaler("cpu", init_scale=2.0**30, backoff_factor=2**-8, growth_interval=3), []
        x = torch.randn(6, 4)
        for _ in range(6):
            optimizer.zero_grad()
            with autocast(F16):
                loss = run(x).float().square().mean()
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()
            scales.append(scaler.get_scale())
        assert scales == [2**22, 2**14, 2**14, 2**14, 2**15, 2**15]
        return model.state_dict()

    assert_as_in_eager(script, rtol=0, atol=1e-3)


def test_a_whole_step_under_one_compile():
    def script(compile):
        model = nn.Linear(3, 2).double()
        optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, foreach=True)

        @compile
        def step(x):
            loss = model(x).square().mean()
            loss.backward()
            norm = nn.utils.clip_grad_norm_(model.parameters(), 0.5, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            return loss, norm

        return [step(torch.randn(4, 3, dtype=F64)) for _ in range(3)], model.state_dict()

    assert_as_in_eager(script, strictly)


def test_a_compiled_model_is_copied_and_loaded(tmp_path):
    x, model = normal(2, 3), nn.Sequential(nn.Linear(3, 2))
    run = through_halfulp(model)
    before = run(x)
    twin = copy.deepcopy(run)
    torch.save(run.state_dict(), tmp_path / "model.pt")
    nn.init.zeros_(model[0].weight)
    with never_recompiling():
        assert_identical([twin(x), run(x)], [before, model[0].bias.expand(2, 2)])
        run.load_state_dict(torch.load(tmp_path / "model.pt"), assign=True)
        assert_identical([run(x)], [before])
