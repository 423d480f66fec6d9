"""Seeing what a search sees."""

from typing import TYPE_CHECKING

from coloseek.client.calls.base import Calls
from coloseek.query.examples import Example, example
from coloseek.query.tree import Query
from coloseek.types.checks import check_whole
from coloseek.types.color_terms import MAX_SCHEME_COLORS, Swatch
from coloseek.types.files import ImageFile
from coloseek.v1 import query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire import searches as wire_queries
from coloseek.wire.records import to_wire

if TYPE_CHECKING:
    from coloseek.types.inspection import BackProjection, Components, Explanation, ImageInspection


class ExplainCalls(Calls):
    def get_palette(self, image: ImageFile | Example, colors: int = 6) -> list[Swatch]:
        """The main colors of a file or of `stored(id)`, the largest share first. `palette(*swatches)` seeks them."""
        check_whole(colors, MAX_SCHEME_COLORS, "colors")
        request = calls.GetPaletteRequest(collection=self.collection, image=_image(image), colors=colors)
        reply = self._call(self._stub.GetPalette, request, self._timeout)
        return [Swatch(swatch.color, swatch.share, swatch.name) for swatch in reply.swatches]

    def explain(self, query: Query | str, image: ImageFile | Example) -> "Explanation":
        """Which pixels of a file or of `stored(id)` answer the color leaves of a query."""
        from coloseek.wire.arrays import explanation_from_wire

        message = wire_queries.query_to_wire(query)
        request = calls.ExplainRequest(collection=self.collection, image=_image(image), query=message)
        return explanation_from_wire(self._call(self._stub.Explain, request, self._timeout))

    def back_project(self, pattern: Query | str) -> "BackProjection":
        """The picture that a `pattern(...)` searches for, and the examples that it rejects."""
        from coloseek.wire.arrays import back_projection_from_wire

        request = calls.BackProjectRequest(collection=self.collection, pattern=wire_queries.pattern_to_wire(pattern))
        return back_projection_from_wire(self._call(self._stub.BackProject, request, self._timeout))

    def inspect_image(self, image: ImageFile | Example) -> "ImageInspection":
        """An image's saliency maps, and the windows that this collection would keep of it."""
        from coloseek.wire.arrays import inspection_from_wire

        request = calls.InspectImageRequest(collection=self.collection, image=_image(image))
        return inspection_from_wire(self._call(self._stub.InspectImage, request, self._timeout))

    def inspect_model(self) -> dict[str, "Components"]:
        """The eigenwindows and eigenvalues behind "like" and behind "pattern"."""
        from coloseek.wire.arrays import components_from_wire

        request = calls.InspectModelRequest(collection=self.collection)
        return components_from_wire(self._call(self._stub.InspectModel, request, self._timeout))


def _image(image: ImageFile | Example) -> query_pb2.Example:
    return to_wire(image if isinstance(image, Example) else example(image), query_pb2.Example)
