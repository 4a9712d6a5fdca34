// The program that Pulumi.yaml names. Its exports are the stack's outputs.
import "./lean-runtime";
import { runStack } from "./stack";

export = runStack();
