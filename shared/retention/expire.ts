import type { Session } from '../apply/session.ts';

export async function expire(_session: Session): Promise<void> {}
