"""The report as text and as a page."""

import os
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import torch
from explained import Stack, report_of
from harness import normal
from torch import nn


class Page(HTMLParser):
    """Reads a page as a browser would, and requires each element to be closed."""

    def __init__(self, text):
        super().__init__()
        self.builder, self.open = ElementTree.TreeBuilder(), []
        self.feed(text)
        assert not self.open
        self.root = self.builder.close()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        self.open.append(tag)
        if tag in ("meta", "input"):
            self.handle_endtag(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.builder.end(tag)

    def handle_data(self, data):
        if self.open:
            self.builder.data(data)


def of_class(root, name):
    return [each for each in root.iter() if name in each.get("class", "").split()]


def text_of(element):
    return "".join(element.itertext())


def view(root, name):
    return root.find(f".//section[@id='{name}']")


@pytest.fixture(scope="module")
def deep():
    torch.manual_seed(0)
    model = Stack(30)
    with torch.no_grad():
        model.layers[17].mlp.weight[0] = 1e-9
    return report_of(model, normal(2, 4))


def test_the_text_folds_layers_and_starts_with_the_worst(deep):
    lines = str(deep).splitlines()
    assert len(lines) < 80
    assert lines[0] == "Precision report of Stack"
    worst = lines[next(index for index, line in enumerate(lines) if line.startswith("Worst first")) + 2]
    assert re.search(r" 25% +rounding +f16 +\w+ +explained.py:\d+ in layers.17.mlp \(worst of \d+\)$", worst)
    assert "    | h = self.mlp(x)" in lines
    assert any("linear: f16 operands, f32 accumulator, f16 result (30 times, error" in line for line in lines)
    assert any(line.endswith(" in layers.*.mlp") for line in lines)


def test_the_page_has_each_view_and_needs_nothing_else(deep):
    text = deep.to_html()
    root = Page(text).root
    assert text.startswith("<!DOCTYPE html>") and text.isascii()
    assert not re.search(r"https?:|url\(|@import|\bsrc=", text)
    ids = [section.get("id") for section in root.iter("section")]
    assert ids == ["worst", "lines", "modules", "saved"]
    assert [link.get("href") for link in root.iter("a")] == [f"#{each}" for each in ids]

    items = of_class(view(root, "worst"), "item")
    assert "layers.17.mlp" in text_of(items[0].find("summary"))
    assert float(items[0].get("data-flush")) == 0.25
    assert all(len(of_class(item, "histogram")) == 2 for item in items)
    assert "return x + h.tanh()" in map(text_of, of_class(view(root, "lines"), "source"))
    paths = {each.get("data-path") for each in of_class(view(root, "modules"), "module")}
    assert paths == {"", "layers", *(f"layers.{n}{part}" for n in range(30) for part in ("", ".mlp"))}
    assert "a rounded copy of" in text_of(view(root, "saved"))


def test_a_histogram_is_drawn_against_the_formats_limits():
    x = torch.tensor([2.0**-28, 2.0**-20, 1, 1, 1, 1, 2.0**17])
    root = Page(report_of(lambda x: x.half(), x).to_html()).root
    for histogram in of_class(root, "histogram"):
        zones = {each.get("class"): each for each in histogram.iter("rect")}
        assert (zones["subnormal"].get("x"), zones["subnormal"].get("width")) == ("-24.00", "10.00")
        assert zones["over"].get("x") == "16.00"
        bars = {each.get("class"): re.findall(r"M(-?\d+) \d+v-(\d+)", each.get("d")) for each in histogram.iter("path")}
        assert bars == {"under": [("-28", "12")], "inside": [("-20", "12"), ("0", "100")], "over": [("17", "12")]}
    assert "up to 65504" in text_of(root.find(".//figcaption"))
    assert [text_of(each) for each in of_class(root, "figure")][1:3] == ["1 value", "1 value"]


def test_names_and_source_stay_text(tmp_path):
    markup = '</script><img onerror="x">&amp;<!--'
    source = f"def forward(self, x):\n    return torch.fft.rfft(x.sin()).abs()  # {markup} \x1b[2J é\n"
    path = tmp_path / os.fsdecode(b"<b a='\">\xff.py")
    path.write_text(source, encoding="utf-8")
    names = {"torch": torch}
    exec(compile(source, str(path), "exec"), names)
    model = type(markup, (nn.Sequential,), {})()
    model.add_module(markup + "\n", type("Layer", (nn.Module,), {"forward": names["forward"]})())

    report = report_of(model, normal(4))
    root = Page(report.to_html()).root
    assert len(list(root.iter("script"))) == 1
    assert not list(root.iter("img"))
    assert not any("a" in each.attrib or "onerror" in each.attrib for each in root.iter())
    shown = f"return torch.fft.rfft(x.sin()).abs()  # {markup} \\x1b[2J é"
    assert text_of(root.find(".//h1")) == markup
    assert text_of(of_class(view(root, "lines"), "source")[0]) == shown
    assert {text_of(each) for each in of_class(root, "place")} == {"<b a='\">\\udcff.py:2"}
    assert f"{markup}\\n" in map(text_of, of_class(view(root, "worst"), "path"))
    assert shown in str(report).encode().decode()
    assert report.to_json().isascii()
