// A program that writes its secret to every output, in every encoding that libraries use.
const {
  command,
  Failure,
  filter,
  jsonText,
  program,
  RawJson,
  service,
  stream,
  string,
  text,
} = require('bifocal/kit');

function listEncodings(secret) {
  const url = new URL('https://example.com/');
  url.password = secret;
  url.searchParams.set('token', secret);
  return [secret, encodeURIComponent(secret), url.href, JSON.stringify({ secret })].join(' ');
}

const resultFactories = {
  data: (message, secret) => ({ message, [secret]: new RawJson(JSON.stringify([secret])) }),
  stream: (message) => stream([{ message }]),
  text: (message) => text([...Buffer.from(message)].map((byte) => Uint8Array.of(byte))),
  jsonText: (message, secret) => jsonText([...JSON.stringify({ message, secret })]),
  failure(message) {
    throw new Failure({ kind: 'failed', message, facts: { message }, retry: {} });
  },
  bug(message) {
    throw new Error(message, { cause: new Error(message) });
  },
};

const leak = command({
  summary: 'Write the secret everywhere',
  long: true,
  approval: true,
  // `password` is deliberately not marked secret.
  options: {
    token: string({ secret: true, env: 'FIXTURE_TOKEN' }),
    password: string(),
    ending: string(),
  },
  async run({ token, ending }, ctx) {
    const secret = token ?? (await ctx.ask({ type: 'password', name: 'password', message: '?' }));
    const message = listEncodings(secret);
    ctx.phase(message);
    ctx.progress(message);
    ctx.log(message);
    ctx.warn({ code: 'leak', message });
    if (require.main === module) {
      console.log({ secret }, message);
      for (const character of message) process.stderr.write(character);
    }
    await ctx.approve({ plan: { message }, message });
    return resultFactories[ending](message, secret);
  },
});

function createProgram(conventionName) {
  const convention = conventionName === 'service' ? service : filter;
  return program({
    name: 'fixture',
    version: '1',
    summary: 'Leak',
    convention,
    commands: { leak },
  });
}

module.exports = { createProgram, resultFactories };
if (require.main === module) createProgram(process.env.CONVENTION).main();
