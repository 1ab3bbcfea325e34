export interface ApiRequest {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string>;
  /** Sent as JSON; with PATCH, as a JSON merge patch. */
  body?: unknown;
  /** Has the server leave out all but the object's metadata. */
  metadataOnly?: boolean;
}

export interface ApiResponse {
  status: number;
  /** Parsed when the server sent JSON, else the text. */
  body: unknown;
}

/** A cluster's API. Any answer is returned, whatever its status; no answer is a transient error. */
export interface KubeApi {
  request(request: ApiRequest): Promise<ApiResponse>;
}
