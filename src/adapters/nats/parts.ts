// A message can be larger than a server allows, and then goes in parts. Each begins with these.
const HEADER_BYTES = 12;
const [ID, INDEX, COUNT] = [0, 4, 8];

export function split(message: Buffer, id: number, mostBytes: number): Buffer[] {
  const size = mostBytes - HEADER_BYTES;
  const count = Math.ceil(message.length / size);
  return Array.from({ length: count }, (_, index) => {
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt32BE(id, ID);
    header.writeUInt32BE(index, INDEX);
    header.writeUInt32BE(count, COUNT);
    return Buffer.concat([header, message.subarray(index * size, (index + 1) * size)]);
  });
}

/** Puts together the messages of each sender. One that has lost a part is dropped. */
export class Joiner {
  readonly #partial = new Map<string, { id: number; pieces: Buffer[] }>();

  add(sender: string, part: Buffer): Buffer | undefined {
    if (part.length < HEADER_BYTES) return undefined;
    const [id, index] = [part.readUInt32BE(ID), part.readUInt32BE(INDEX)];
    const partial = index === 0 ? { id, pieces: [] } : this.#partial.get(sender);
    this.#partial.delete(sender);
    if (partial?.id !== id || partial.pieces.length !== index) return undefined;
    if (partial.pieces.push(part.subarray(HEADER_BYTES)) === part.readUInt32BE(COUNT))
      return Buffer.concat(partial.pieces);
    this.#partial.set(sender, partial);
    return undefined;
  }
}
