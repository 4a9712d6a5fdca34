/** A fault that the user can act on. Shown without a stack trace. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
}
