/** In HCL, the application defines which names are blocks. These are the rules of Terraform. */

/** Returns the number of labels of the blocks `name`, or undefined if `name` is an attribute. */
export type LabelCounter = (enclosingTypes: readonly string[], name: string) => number | undefined;

/** By `enclosing type/type`. */
const LABEL_COUNTS = new Map(
  Object.entries({
    '/resource': 2,
    '/data': 2,
    '/ephemeral': 2,
    '/variable': 1,
    '/output': 1,
    '/module': 1,
    '/provider': 1,
    '/check': 1,
    '/terraform': 0,
    '/locals': 0,
    '/moved': 0,
    '/import': 0,
    '/removed': 0,
    'terraform/required_providers': 0,
    'terraform/backend': 1,
    'terraform/provider_meta': 1,
    'terraform/cloud': 0,
    'cloud/workspaces': 0,
    'variable/validation': 0,
    'output/precondition': 0,
    'check/data': 2,
    'check/assert': 0,
    'removed/lifecycle': 0,
    'resource/provisioner': 1,
  }),
);

/** The blocks whose content is defined by a provider's schema. */
const PROVIDER_DEFINED_TYPES = new Set(['resource', 'data', 'ephemeral', 'provider']);

/** The names that providers conventionally give to maps. Their other objects are mostly blocks. */
const MAP_NAME =
  /^(?!default_tags$|ignore_tags$)(?:.*_)?(?:tags|labels|annotations|variables|vars|parameters|properties|headers|triggers|triggers_replace|keepers|for_each|input|data|query|manifest|map|app_settings|limits|requests|node_selector)$/;

export const countTerraformLabels: LabelCounter = (enclosingTypes, name) => {
  const labelCount = LABEL_COUNTS.get(`${enclosingTypes.at(-1) ?? ''}/${name}`);
  if (labelCount !== undefined || !PROVIDER_DEFINED_TYPES.has(enclosingTypes[0])) return labelCount;
  if (name === 'dynamic') return 1;
  return MAP_NAME.test(name) ? undefined : 0;
};
