/** A run id of this form is never used twice, so it needs no namespace to tell it from others. */
export const UUID: RegExp = /^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
