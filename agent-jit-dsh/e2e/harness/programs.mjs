// Parts of programs, and of the replies to them.

/** A call that shows in `file` how often it was made. */
export const append = (file) => `bash(command="echo once >> ${file}", description="Append")`;

/** The run that a reply says to resume. */
export const runId = (reply) => reply.match(/resume: "([^"]+)"/)[1];
