// Checks an object that belongs to no stack, such as a Namespace.
import type { ObjectStep } from "../../core/plan/types";
import type { Context } from "./context";

export async function checkShared(_step: ObjectStep, _context: Context): Promise<void> {}
