declare const BUILD_COMMAND_IDS: readonly string[];

/** Such as `job:run`: one for each file of src/commands, as the build found them. */
export const COMMAND_IDS: readonly string[] = BUILD_COMMAND_IDS;
