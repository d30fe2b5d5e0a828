export const noticeKeys = {};
