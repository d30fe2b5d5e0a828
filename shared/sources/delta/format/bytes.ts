export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function textOf(view: DataView, start: number, end: number): string {
  return Buffer.from(view.buffer, view.byteOffset + start, end - start).toString();
}

/** What hyparquet's decoders read from. */
export interface ByteReader {
  view: DataView;
  offset: number;
}

export function readerOf(bytes: Uint8Array): ByteReader {
  return { view: viewOf(bytes), offset: 0 };
}
