/** Every process of a task inherits this variable, which is how a daemon or the CLI is known for one of them. */
export const MARKER_VARIABLE = 'NOMADISH_RUN';
