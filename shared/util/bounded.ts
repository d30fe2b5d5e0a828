/** Joins the pieces, and stops at the first that takes them past the limit. */
export async function bytesUpTo(
  pieces: AsyncIterable<Uint8Array>,
  largest: number,
  tooLarge: () => Error,
  onPiece?: (size: number) => void,
): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const piece of pieces) {
    size += piece.length;
    if (size > largest) throw tooLarge();
    onPiece?.(piece.length);
    kept.push(piece);
  }
  return Buffer.concat(kept);
}
