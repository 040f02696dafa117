import { type ByteSource, readRange } from '../engine/byte-source.ts';

const MAX_DECLARATION_BYTES = 1024;
const ENCODING_DECLARATION = /^<\?xml\s[^>]*?\bencoding\s*=\s*["']([A-Za-z][\w.:-]*)["']/;

/**
 * Returns the encoding label of an XML document without a byte-order mark (XML 1.0, appendix F), or
 * undefined for UTF-8.
 */
export function findXmlEncodingLabel(bytes: ByteSource): string | undefined {
  const prefix = readRange(bytes, 0, MAX_DECLARATION_BYTES).toString('latin1');
  if (prefix.startsWith('<\0?\0')) return 'utf-16le';
  if (prefix.startsWith('\0<\0?')) return 'utf-16be';
  const label = ENCODING_DECLARATION.exec(prefix)?.[1];
  // A declaration that is readable as ASCII is not in UTF-16, whatever it states.
  return label === undefined || /^utf-?(?:8|16)$/i.test(label) ? undefined : label;
}
