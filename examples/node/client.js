// A ColoSeek client made from the protos alone, with no generated code.
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const definitions = loadSync("coloseek/v1/query_service.proto", {
  includeDirs: [beside("../../protos")],
  defaults: true,
  enums: String,
  longs: String,
});
const { QueryService } = grpc.loadPackageDefinition(definitions).coloseek.v1;
const { Status } = loadSync(beside("status.proto"), { defaults: true });

/** A token is sent to another machine only over TLS. */
export function connect(address, token) {
  const isLocal = /^(localhost|127\.0\.0\.1|\[::1\]):\d+$/.test(address);
  const credentials = token && !isLocal ? grpc.credentials.createSsl() : grpc.credentials.createInsecure();
  const stub = new QueryService(address, credentials, {
    "grpc.enable_http_proxy": Number(!isLocal),
    "grpc.max_receive_message_length": -1,
  });
  const headers = new grpc.Metadata();
  if (token) headers.set("authorization", `Bearer ${token}`);

  return {
    /** Rejects with gRPC's error, to which it adds ColoSeek's `reason`. */
    async call(method, request, seconds = 300) {
      try {
        return await promisify(stub[method]).call(stub, request, headers, { deadline: Date.now() + 1000 * seconds });
      } catch (error) {
        const [status] = error.metadata?.get("grpc-status-details-bin") ?? [];
        error.reason = status ? Status.deserialize(status).details[0]?.value.reason : grpc.status[error.code];
        throw error;
      }
    },
    close: () => stub.close(),
  };
}
