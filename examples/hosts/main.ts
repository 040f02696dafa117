/** Registers the hosts file format, and prints a file as JSON: `tsx main.ts /etc/hosts [PATH]`. */
import { Fault, linesOf, open, registerFormat, TranscriptBuilder } from 'bifocal';

declare module 'bifocal' {
  interface CustomErrorCodes {
    no_name: true;
  }
}

registerFormat({
  name: 'hosts',
  fileNames: ['hosts'],
  // Produces {"localhost": ["127.0.0.1", "::1"]}. Each value records its source range.
  read(source) {
    const builder = new TranscriptBuilder(source);
    const hosts = builder.object(0, source.length);
    for (const { text, start } of linesOf(source)) {
      const [address, ...names] = text.split('#')[0].matchAll(/\S+/g);
      if (address && names.length === 0) {
        throw new Fault({ code: 'no_name', message: 'This address has no name', offset: start });
      }
      for (const { 0: name, index } of names) {
        const addresses = builder.arrayAt(hosts, name, start + index, start + index + name.length);
        builder.push(addresses, builder.string(address[0], start, start + address[0].length));
      }
    }
    return builder.finish(hosts);
  },
});

const [file = '/etc/hosts', path = '.'] = process.argv.slice(2);
const document = await open(file);
console.log(await document.json({ path, indent: 2 }));
document.close();
