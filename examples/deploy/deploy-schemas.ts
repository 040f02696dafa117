import * as v from 'valibot';

export const Login = v.object({ loggedIn: v.boolean() });

export const Build = v.object({
  version: v.string(),
  branch: v.string(),
  files: v.number(),
  log: v.optional(v.array(v.string())),
});

export const Release = v.object({
  environment: v.string(),
  previous: v.nullable(v.string()),
  version: v.string(),
  directory: v.string(),
});

export const Environment = v.object({ name: v.string(), version: v.nullable(v.string()) });

export const Environments = v.object({ environments: v.array(Environment) });
