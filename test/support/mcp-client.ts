import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { Sandbox } from './processes.ts';
import { createSandbox, PROJECT_ROOT } from './sandbox.ts';
import { onTestFinished } from './test-cleanup.ts';

export const MCP_FIXTURE = path.join(import.meta.dirname, '../kit/programs/mcp-fixture.cjs');
export const getExamplePath = (name: string) =>
  path.join(PROJECT_ROOT, 'build', 'examples', `${name}.js`);

/** Creates a sandbox that contains a copy of `examples/data`. */
export function createExampleSandbox(): Sandbox {
  const sandbox = createSandbox();
  fs.cpSync(path.join(PROJECT_ROOT, 'examples', 'data'), sandbox.cwd, { recursive: true });
  return sandbox;
}

interface ClientOptions {
  args?: string[];
  env?: Record<string, string>;
  protocolYear?: '2025' | '2026';
  /** Handles elicitation requests. If omitted, the client declares no elicitation capability. */
  handleElicitation?(form: any): any;
}

/**
 * Starts `script` as an MCP server and connects the official client, which validates each result
 * against the tool's output schema.
 */
export async function connectMcpClient(
  sandbox: Sandbox,
  script: string,
  clientOptions: ClientOptions = {},
) {
  const { args = [], env, protocolYear, handleElicitation } = clientOptions;
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: handleElicitation ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: protocolYear === '2026' ? { pin: '2026-07-28' } : 'legacy' },
    },
  );
  if (handleElicitation)
    client.setRequestHandler('elicitation/create', ({ params }) => handleElicitation(params));
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [script, 'mcp', ...args],
    cwd: sandbox.cwd,
    env: { ...sandbox.env, ...env },
    stderr: 'ignore',
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  async function call(name: string, inputs: object = {}, options = {}) {
    const result: any = await client.callTool({ name, arguments: { ...inputs } }, options);
    const text: string = result.content[0].text;
    return {
      text,
      data: result.structuredContent,
      error: result.isError ? JSON.parse(text).error : undefined,
      get json(): any {
        return JSON.parse(text);
      },
    };
  }

  return {
    client,
    transport,
    tools,
    call,
    callNextTool: (next: { name: string; arguments: object }) => call(next.name, next.arguments),
  };
}
