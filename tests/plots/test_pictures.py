from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex, to_rgb
from PIL import Image
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import rosenblatt
from rosenblatt import InputError, trace
from rosenblatt.plots import plot_boundary, plot_loss, plot_mistakes, plot_verdict, save_plot
from rosenblatt.plots.geometry import main_direction
from rosenblatt.plots.style import COLOURS, NEGATIVE, new_figure

pytestmark = pytest.mark.filterwarnings("error", "ignore::sklearn.exceptions.ConvergenceWarning")

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


@pytest.fixture
def ax():
    return new_figure().add_subplot()


@pytest.fixture(scope="module")
def iris(examples):
    table = pd.read_csv(examples / "iris.csv")
    return table.iloc[:, :4], table["species"]


def lines(ax, kind):
    return [line for line in ax.lines if line.get_gid() == kind and len(line.get_xdata())]


def render(ax):
    FigureCanvasAgg(ax.figure).draw()


def test_the_boundary_its_normal_the_mistake_and_the_past(ax):
    assert plot_boundary(trace(X, y), ax=ax) is ax
    assert lines(ax, "boundary")[0].get_xydata().sum(axis=1) == pytest.approx([3, 3])
    arrow = np.subtract(ax.texts[0].xy, ax.texts[0].xyann)
    assert arrow[0] == pytest.approx(arrow[1])
    assert arrow[0] > 0
    assert ax.lines[-1].get_xydata().tolist() == [[1, 1]]
    assert [points.get_offsets().tolist() for points in ax.collections] == [X[2:], X[:2]]
    fading = [line.get_alpha() for line in lines(ax, "earlier")]
    assert len(set(fading)) == 5  # Of six earlier steps, one has w = 0.
    assert fading == sorted(fading, reverse=True)


@pytest.mark.parametrize("points", [[[1], [3]], [[1, 0], [3, 0]]])
def test_vertical_lines(ax, points):
    plot_boundary(trace(points, [0, 1]), ax=ax)
    (line,) = lines(ax, "boundary")
    assert line.get_xdata() == pytest.approx([2, 2])
    assert sorted(line.get_ydata()) == pytest.approx(ax.get_ylim())


def test_zero_weights_give_one_side_and_no_line(ax):
    plot_boundary(trace(X, y), ax=ax, step=4)
    assert not lines(ax, "boundary")
    assert [to_hex(patch.get_facecolor()).upper() for patch in ax.patches] == [NEGATIVE]
    assert "w = 0" in ax.texts[0].get_text()
    with pytest.raises(InputError, match="from 0 to 7"):
        plot_boundary(trace(X, y), ax=ax, step=8)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.parametrize("width", [1, 2, 3, 5])
def test_extreme_scales_are_drawn(scale, width):
    points = np.random.default_rng(0).uniform(1, 2, (2, width)) * [[scale], [-scale]]
    ax = new_figure().add_subplot(projection="3d" if width == 3 else None)
    render(plot_boundary(trace(points, [1, 0]), ax=ax))
    assert ax.findobj(lambda artist: artist.get_gid() == "boundary")
    assert not any("out of view" in text.get_text() for text in ax.texts)


def test_a_projection_says_so_and_keeps_true_distances(ax, iris):
    run = trace(*iris, positive="setosa")
    plot_boundary(run, ax=ax)
    assert "4 features, projected" in ax.get_title()
    assert ax.collections[1].get_offsets()[:, 0].tolist() == pytest.approx(run.distances()[:50])


def test_the_main_direction_is_the_first_principal_component(iris):
    values = iris[0].to_numpy()
    for table in values, sparse.csr_array(values):
        cosine = main_direction(table, np.zeros(4)) @ PCA(1).fit(values).components_[0]
        assert abs(cosine) == pytest.approx(1)


def test_a_layer_has_a_line_for_each_unit(ax):
    plot_boundary(trace([[0, 0], [0, 1], [1, 0], [1, 1]], [[0, 0], [0, 1], [0, 1], [1, 1]]), ax=ax)
    assert [line.get_label() for line in lines(ax, "boundary")] == ["unit y1", "unit y2"]
    assert len(ax.collections) == 3


def test_curves_by_step(ax):
    assert plot_loss(trace(X, y), ax).lines[0].get_ydata().tolist() == [0, 7, 4, 1, 4, 5, 2, 0]
    plot_mistakes(trace(X, y, "pocket"), ax)
    assert ax.lines[1].get_ydata().tolist() == [3, 1, 1, 1, 2, 1, 1, 0]
    assert ax.lines[2].get_ydata().tolist() == [3, 1, 1, 1, 1, 1, 1, 0]


def test_a_fitted_perceptron(ax):
    model = rosenblatt.Perceptron(average=False, shuffle=False).fit(X, y)
    ends = lines(plot_boundary(model, X, y, ax=ax), "boundary")[0].get_xydata()
    assert ends.sum(axis=1) == pytest.approx([3, 3])
    curve = plot_mistakes(model, new_figure().add_subplot()).lines[0]
    assert curve.get_xydata().tolist() == [[1, 2], [2, 1], [3, 1], [4, 2], [5, 1], [6, 0]]
    with pytest.raises(InputError, match="model, X, y"):
        plot_boundary(model)


@pytest.mark.parametrize("linear", [True, False])
def test_regions_have_the_colour_of_the_predicted_class(ax, iris, linear):
    petals, species = iris[0].iloc[:, 2:], iris[1]
    model = (rosenblatt.Perceptron() if linear else KNeighborsClassifier()).fit(petals, species)
    colours = plot_boundary(model, petals, species, ax=ax).images[0].get_array()
    grid = np.meshgrid(
        *(np.linspace(*ends, len(colours)) for ends in (ax.get_xlim(), ax.get_ylim()))
    )
    sample = pd.DataFrame(np.stack(grid, -1)[::23, ::23].reshape(-1, 2), columns=petals.columns)
    codes = model.classes_.searchsorted(model.predict(sample))
    assert set(codes) == {0, 1, 2}
    assert np.allclose(colours[::23, ::23, :3].reshape(-1, 3), [to_rgb(COLOURS[c]) for c in codes])
    assert ax.get_xlabel() == "petal_length"


@pytest.mark.parametrize("classes", [2, 4])
def test_wide_sparse_rows_are_projected(ax, classes):
    table = sparse.random_array((60, 20_000), density=0.001, format="csr", rng=0)
    labels = np.arange(60) % classes
    plot_boundary(rosenblatt.Perceptron().fit(table, labels), table, labels, ax=ax)
    assert "20,000 features, projected" in ax.get_title()


def test_names_are_drawn_as_typed(ax):
    run = trace(X, ["_a", "_a", r"$\nosuch$"], feature_names=[r"$\frac$", "b"])
    render(plot_boundary(run, ax=ax))
    assert "_a (+1)" in ax.get_legend().get_texts()[1].get_text()


def test_chinese_names_find_a_font(ax):
    if not any("NotoSansCJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Chinese font is installed")
    # A missing glyph is a warning, and so fails this test.
    render(plot_boundary(trace(X, ["是", "是", "否"], feature_names=["密度", "含糖率"]), ax=ax))
    assert ax.get_xlabel() == "密度"


def test_files_by_extension(tmp_path, iris):
    save_plot(trace(X, y), tmp_path / "run.gif")
    save_plot(
        trace(iris[0].iloc[:, :3], pd.get_dummies(iris[1]), max_updates=9), tmp_path / "a.PNG"
    )
    with Image.open(tmp_path / "run.gif") as animation, Image.open(tmp_path / "a.PNG") as still:
        assert (animation.n_frames, still.format) == (8, "PNG")
    with pytest.raises(InputError, match=r"\.gif"):
        save_plot(trace(X, y), tmp_path / "run.doc")


@pytest.mark.parametrize("kind", ["PocketPerceptron", "VotedPerceptron", "KernelPerceptron"])
def test_the_other_estimators(ax, kind):
    rng = np.random.default_rng(0)
    classes = np.repeat([0, 1, 2], 10)
    points = np.array([[0, 0], [4, 0], [0, 4]])[classes] + rng.normal(0, 0.3, (30, 2))
    model = getattr(rosenblatt, kind)().fit(points, classes)
    (image,) = plot_boundary(model, points, classes, ax=ax).images
    left, right, bottom, top = image.get_extent()
    pixels = image.get_array()
    places = (points - [left, bottom]) / [right - left, top - bottom] * (len(pixels) - 1)
    shown = [to_hex(pixels[row, column, :3]) for column, row in places.round().astype(int)]
    assert shown == [COLOURS[code].lower() for code in model.predict(points)]
    (curve,) = plot_mistakes(model, ax=new_figure().add_subplot()).lines
    assert list(curve.get_ydata()) == list(model.mistakes_)


def test_control_characters_in_names_leave_an_svg_valid(tmp_path):
    names, labels = ["a\x01", "b\x1b[31m"], ["y\x02", "y\x02", "_n\ufffe"]
    figure = new_figure()
    plot_boundary(trace(X, labels), ax=figure.add_subplot(121), feature_names=names)
    frame = pd.DataFrame(X, columns=names)
    plot_verdict(frame, labels, ax=figure.add_subplot(122))
    figure.savefig(path := tmp_path / "names.svg")
    ElementTree.parse(path)
    assert path.read_text("utf-8").count(r"b\x1b[31m") == 2
