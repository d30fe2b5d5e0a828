/** A refusal, with the status that the server would answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errorType?: string,
  ) {
    super(message);
  }
}

export function badRequest(message: string): ApiError {
  return new ApiError(400, message);
}

export function notFound(type: string, key: string): ApiError {
  return new ApiError(404, `${type} instance for ${key} not found`);
}

/** The server lets some bad input through to code that then crashes on it. */
export function unhandled(message: string): ApiError {
  return new ApiError(500, message, 'UNHANDLED_SERVER_EXCEPTION');
}

/** A gap in the sandbox, not a fault of the client. */
export function notModelled(what: string): ApiError {
  return new ApiError(501, `The sandbox does not model ${what}`, 'NOT_MODELLED');
}
