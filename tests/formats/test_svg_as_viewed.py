"""Areas from SVG against Chromium's picture of the same file."""

import base64

import cv2
import numpy as np
import pytest
import shapely
from web_helpers import chromium

from partsight.formats.svg_reader import decode_svg

PX_PER_UNIT = 3
DRAW = """async data => {
    const picture = new Image(), canvas = Object.assign(document.createElement("canvas"), {width: 600, height: 300});
    picture.src = "data:image/svg+xml;base64," + data;
    await picture.decode();
    Object.assign(canvas.getContext("2d"), {fillStyle: "white"}).fillRect(0, 0, 600, 300);
    canvas.getContext("2d").drawImage(picture, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""
FLAG = '<path d="M20 10H120L90 50H50V90H20Z"/>'
DISC = '<circle cx="150" cy="50" r="30"/>'
PLATE = '<rect x="10" y="10" width="180" height="80"/>'
ZIGZAG = 'd="M30 80L50 20L60 80L120 30L170 60"'
ARROW = '<path d="M0 0L10 5L0 10Z"'


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def wrong_pixels(page, body, root='viewBox="0 0 200 100"'):
    """How many are ink in one and paper in the other, more than a pixel from the edge of the areas."""
    content = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="600" height="300" '
        f"{root}>{body}</svg>"
    ).encode()
    png = base64.b64decode(page.evaluate(DRAW, base64.b64encode(content).decode()))
    tones = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR).min(axis=2) / 255
    areas = decode_svg(content).artwork.mapped(lambda points: points.conj() * 96 / 25.4).areas
    y, x = np.mgrid[:300, :600] + 0.5
    extra = shapely.contains_xy(areas.buffer(-1), x, y) & (tones > 0.92)
    # Shapes that share an edge leave a faint seam there, which is no ink.
    missing = ~shapely.contains_xy(areas.buffer(1), x, y) & (tones < 0.6)
    return extra.sum() + missing.sum()


CASES = {
    "selectors": '<style>g.a>rect:not(.b),[data-x="1"],path+circle{fill:none} #c{fill:#000}</style>'
    f'<g class="z a">{PLATE}<rect class="b" width="9" height="9"/></g>{FLAG}{DISC}'
    '<rect id="c" data-x="1" x="180" width="9" height="9"/>',
    "important": f'<g class="a" style="display:inline">{DISC}</g>{FLAG}'
    f"<style><![CDATA[.a{{display:none!important}}]]></style>",
    "media": f"<style>@media print{{path{{fill:#fff}}}}@media screen{{circle{{fill:none}}}}"
    f"@media (prefers-color-scheme:dark){{*{{fill:#fff}}}}</style>{FLAG}{DISC}",
    "variables": f'<style>:root{{--a:#FFF}}</style>{PLATE}<g style="fill:var(--a)">{FLAG}</g>'
    f'<g style="fill:var(--b,white)">{DISC}</g>',
    "colours": f'{PLATE}<g style="fill:red;fill:color(display-p3 1 1 1);fill:bad">{FLAG}</g>'
    f'<g color="hsl(0 0% 100%)" fill="currentcolor">{DISC}</g>',
    "transparent": f'<g fill="transparent">{PLATE}</g><g fill="#0000">{DISC}</g><g opacity="0%">{DISC}</g>{FLAG}',
    "visibility": f'<g visibility="hidden">{DISC}<g visibility="visible">{FLAG}</g></g>',
    "group opacity": f'<g opacity=".5">{PLATE}<g fill="#fff">{FLAG}</g></g>',
    "multiply": f'{PLATE}<g fill="#fff" style="mix-blend-mode:multiply">{FLAG}</g>',
    "css transform": '<g style="transform:translate(10px,5%) rotate(.05turn) scaleX(.5);transform-origin:center">'
    f'{FLAG}</g><g transform="skewX(-20)scale(.5)" transform-origin="top right">{DISC}</g>',
    "css geometry": '<rect style="x:9px;width:50px;height:50%"/><path style="d:path(\'M99 9h50v50z\')"/>',
    "units": '<rect x="1cm" y="10%" width="25%" height="2em"/><ellipse cx="1.5in" cy="40pt" rx="2pc" ry="5mm"/>',
    "one radius": '<rect width="60" height="80" ry="30"/><ellipse cx="99" cy="50" style="rx:auto;ry:30px"/>'
    '<ellipse cx="170" cy="50" rx="10%"/>',
    "arcs": '<path d="M20 50a30 20 30 1110 20zm90-30q30-20 40 20t30 30s-40 30-60 0z"/>'
    '<polyline points="0,0 20,0 9,20"/>',
    "symbol": f'<symbol id="s" viewBox="30 0 100 100">{FLAG}</symbol><use xlink:href="#s" width="50" height="80"/>'
    '<use href="#s" x="70" y="9" width="90" height="40" transform="rotate(9)"/>',
    "symbol with no size": f'<symbol id="s" viewBox="0 0 400 100" overflow="visible">{FLAG}</symbol><use href="#s"/>',
    "percentages in a symbol": '<symbol id="s" viewBox="0 0 9 9"><rect width="50%" height="70%"/></symbol>'
    '<use href="#s" x="10%" width="80" height="80"/>',
    "viewport with effects": f'<svg x="9" width="150" viewBox="0 0 99 99" '
    f'transform="rotate(9)" opacity=".3">{PLATE}</svg><svg id="v" x="150" width="9">{PLATE}</svg>'
    f'<use href="#v" x="20"/>',
    "use inherits": f'<defs><g id="a">{DISC}</g></defs>{PLATE}<use href="#a" fill="white" x="-50"/>',
    "viewports": '<svg x="9" y="9" width="50%" height="40" viewBox="0 0 100 100" preserveAspectRatio="xMaxYMax slice">'
    f'{FLAG}</svg><svg x="100" y="50" width="60" height="40"><svg x="10%" width="50%" viewBox="0 0 9 9">'
    '<circle cx="50%" cy="50%" r="6"/></svg></svg>',
    "clip with transforms": '<defs><rect id="r" width="20" height="20" fill="none" transform="rotate(20)"/></defs>'
    '<clipPath id="c" transform="scale(2)"><use href="#r" x="20" transform="translate(0 9)"/>'
    '<circle r="9" transform="translate(70 20)"/><circle r="99" display="none"/></clipPath>'
    f"<g clip-path=\"url('#c')\">{PLATE}</g>",
    "clip rule": '<clipPath id="c"><path clip-rule="evenodd" d="M0 0H99V99H0ZM30 30H60V60H30Z"/></clipPath>'
    f'<g style="clip-path:url(#c)">{PLATE}</g>',
    "clip of a clip": f'<clipPath id="a">{FLAG}</clipPath><clipPath id="b" clip-path="url(#a)">'
    f'<circle r="90"/></clipPath>'
    f'<g clip-path="url(#b)">{PLATE}</g>',
    "clip by shares": '<clipPath id="c" clipPathUnits="objectBoundingBox"><circle cx=".5" cy=".5" r=".5"/></clipPath>'
    f'<g clip-path="url(#c)" transform="rotate(5)">{PLATE}</g>',
    "empty and lost clips": f'<clipPath id="c"/><g clip-path="url(#c)">{PLATE}</g><g clip-path="url(#x)">{FLAG}</g>',
    "mask": f'<mask id="m"><rect width="200" height="60" fill="#fff"/>{DISC}</mask><g mask="url(#m)">{PLATE}</g>',
    "alpha mask": '<mask id="m" style="mask-type:alpha" maskUnits="userSpaceOnUse" x="0" y="0" width="160" height="70">'
    f'{FLAG}{DISC}</mask><g mask="url(#m)">{PLATE}</g>',
    "mask of a line": f'<mask id="m"><path {ZIGZAG} stroke="#fff" stroke-width="9"/></mask>'
    f'<g mask="url(#m)">{PLATE}</g>',
    "mask from a PDF": '<filter id="f"><feColorMatrix values="0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 1 0"/></filter>'
    f'<mask id="m"><g filter="url(#f)">{FLAG}</g></mask><g mask="url(#m)">{PLATE}</g>',
    "mask from Illustrator": '<filter id="f" filterUnits="userSpaceOnUse" x="0" y="0" width="170" height="80">'
    '<feFlood style="flood-color:white" result="b"/><feBlend in="SourceGraphic" in2="b"/></filter>'
    f'<mask id="m"><g filter="url(#f)">{FLAG}</g></mask><g mask="url(#m)">{PLATE}</g>',
    "clip in percent": '<clipPath id="c"><rect width="50%" height="50%"/></clipPath>'
    f'<g clip-path="url(#c)">{PLATE}</g>',
    "clipped by its own outline": '<clipPath id="c"><use href="#a"/></clipPath>'
    '<circle id="a" cx="50" cy="50" r="30" stroke="#000" stroke-width="9" clip-path="url(#c)"/>',
    "own box": f'<g style="rotate:20deg;transform-box:fill-box;transform-origin:center">{FLAG}</g>',
    "path length": f'{PLATE}<path d="M30 30H90V70" pathLength="5" stroke="#fff" stroke-width="5" '
    'stroke-dasharray="1 3"/>',
    "unset": f'{PLATE}<g fill="#fff"><g fill="#000" style="fill:unset">{FLAG}</g>'
    f'<g style="fill:initial">{DISC}</g></g>',
    "markers": f'<marker id="m" orient="auto-start-reverse" viewBox="0 0 10 10" refX="2" refY="5">{ARROW} '
    f'fill="context-stroke"/></marker>{PLATE}<path {ZIGZAG} stroke="#fff" stroke-width="5" style="marker:url(#m)"/>',
    "marker that is cut": f'<marker id="m" markerUnits="userSpaceOnUse" markerWidth="7" markerHeight="7" '
    f'orient="30">{ARROW}/>'
    f'</marker><g marker-mid="url(#m)"><path {ZIGZAG} fill="none"/></g>',
    "unscaled stroke": '<path d="M5 5H20V20Z" transform="scale(8 4)" stroke="#000" stroke-width="20" '
    'vector-effect="non-scaling-stroke"/>',
    "paint order": f'{PLATE}<g stroke="#fff" stroke-width="12" paint-order="stroke">{FLAG}</g>',
    "hard stop": '<linearGradient id="a"><stop offset=".4"/><stop offset=".4" stop-color="#fff"/></linearGradient>'
    f'<linearGradient id="b" href="#a" gradientTransform="rotate(30)"/><g fill="url(#b)">{PLATE}</g>',
    "fade": '<radialGradient id="a" fx=".3"><stop/><stop offset="1" stop-opacity="0"/></radialGradient>'
    f'<g fill="url(#a)">{PLATE}</g>',
    "stripes": '<linearGradient id="a" gradientUnits="userSpaceOnUse" x2="30" y2="9" spreadMethod="reflect">'
    f'<stop offset=".5"/><stop offset=".5" stop-opacity="0"/></linearGradient><g fill="url(#a) red">{PLATE}</g>',
    "pattern": '<pattern id="p" x="3" width="20" height="15" patternUnits="userSpaceOnUse" '
    f'patternTransform="rotate(20)">'
    f'<circle cx="5" cy="5" r="7"/></pattern><g fill="url(#p)">{FLAG}</g>',
    "pattern by shares": '<pattern id="p" width=".25" height=".5" viewBox="0 0 10 10">'
    f'{ARROW}/></pattern><g fill="url(#p)">{PLATE}</g>',
    "one name twice": f'<defs><g id="a">{FLAG}</g><g id="a">{DISC}</g></defs><use href="#a"/>',
}


@pytest.mark.parametrize("case", CASES)
def test_features(page, case):
    assert wrong_pixels(page, CASES[case]) == 0


@pytest.mark.parametrize(
    "root",
    [
        'viewBox="40 20 60 60"',
        'viewBox="0 0 100 100" preserveAspectRatio="xMinYMax slice"',
        'viewBox="0 0 100 200" preserveAspectRatio="none" x="50"',
        'viewBox="0 0 200 100" transform="scale(-1 1)"',
        'viewBox="0 0 200 100" fill="#fff" style="background:#000"',
        'viewBox="0 0 200 100" opacity=".3"',
        "",
    ],
)
def test_pages(page, root):
    assert wrong_pixels(page, FLAG + DISC, root) == 0


def random_shape(rng, attributes=""):
    def points(count):
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in rng.uniform((-10, -10), (210, 110), (count, 2)))

    x, y, width, height, corner = rng.uniform((0, 0, 20, 20, 0), (150, 70, 90, 60, 15)).round(1)
    return rng.choice(
        [
            f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{corner}" {attributes}/>',
            f'<ellipse cx="{x}" cy="{y}" rx="{width}" ry="{height}" {attributes}/>',
            f'<polygon points="{points(5)}" {attributes}/>',
            f'<path d="M{points(1)}Q{points(2)}L{points(2)}" {attributes}/>',
        ]
    )


def random_group(rng, names, depth=0):
    if depth == 2 or (depth and rng.random() < 0.4):
        fill = rng.choice(["#000", "#000", "#fff"])
        style = (
            f"fill:{fill};fill-rule:{rng.choice(['evenodd', 'nonzero'])};stroke-width:{rng.uniform(2, 9):.1f};"
            f"stroke:{rng.choice(['none', '#fff', fill])};stroke-linejoin:{rng.choice(['miter', 'round', 'bevel'])};"
            f"stroke-linecap:{rng.choice(['butt', 'round', 'square'])};stroke-miterlimit:{rng.choice([1.5, 4, 20])};"
            f"stroke-dasharray:{rng.choice(['none', 'none', '31 17'])}"
        )
        return random_shape(rng, f'style="{style}"')
    name, body = next(names), "".join(random_group(rng, names, depth + 1) for _ in range(3))
    matrix = " ".join(f"{value:.3f}" for value in rng.normal((1, 0, 0, 1, 0, 0), (0.2, 0.2, 0.2, 0.2, 9, 9)))
    white, shapes = 'fill="#fff"', random_shape(rng) + random_shape(rng, f'transform="matrix({matrix})"')
    return rng.choice(
        [
            f'<g transform="matrix({matrix})">{body}</g>',
            f'<clipPath id="{name}">{shapes}</clipPath><g clip-path="url(#{name})">{body}</g>',
            f'<mask id="{name}"><g {white}>{shapes}</g>{random_shape(rng)}</mask><g mask="url(#{name})">{body}</g>',
            f'<svg x="20" y="10" width="150" height="80" viewBox="9 9 120 90">{body}</svg>',
            f'<symbol id="{name}" viewBox="0 0 200 100">{body}</symbol><use href="#{name}" x="9" width="160"/>',
        ]
    )


@pytest.mark.parametrize("seed", range(20))
def test_random_drawings(page, seed):
    rng, names = np.random.default_rng(seed), (f"n{number}" for number in range(99))
    body = random_group(rng, names) + random_group(rng, names) + '<rect width="5" height="5"/>'
    assert wrong_pixels(page, body) <= 5
