"""What a photo was found to show, between Python values and protobuf messages."""

from coloseek.types.identification import Identification, Identified
from coloseek.v1 import identify_pb2
from coloseek.wire.records import from_wire, to_wire
from coloseek.wire.values import metadata_from_wire, metadata_to_wire


def identification_to_wire(result: Identification) -> identify_pb2.IdentifyResponse:
    hits = [to_wire(hit, identify_pb2.Identified, metadata=metadata_to_wire(hit.metadata)) for hit in result]
    return to_wire(result, identify_pb2.IdentifyResponse, hits=hits)


def identification_from_wire(reply: identify_pb2.IdentifyResponse) -> Identification:
    hits = [from_wire(hit, Identified, metadata=metadata_from_wire(hit.metadata)) for hit in reply.hits]
    return from_wire(reply, Identification, hits=hits)
